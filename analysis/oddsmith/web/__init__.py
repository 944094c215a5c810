"""`oddsmith app`: a local server and its page. The server only passes questions on to workers."""
