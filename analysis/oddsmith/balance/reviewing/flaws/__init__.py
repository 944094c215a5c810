"""The kinds of flaw: how each is found, told and drawn."""
