"""What roofs measure: aspect, pitch, the roles of edges, and heights."""
