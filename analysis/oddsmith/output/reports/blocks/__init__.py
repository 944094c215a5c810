"""Each kind of content, worked out as blocks of finished text and figures."""
