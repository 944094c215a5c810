"""Tables of encounters: how many of each monster a party can face."""
