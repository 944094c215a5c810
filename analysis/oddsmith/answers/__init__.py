"""A request in, and its answer out in any format. The command and the app are two faces on this."""
