"""Everything under /v/: what volunteers see, and how their work is handed out and stored."""
