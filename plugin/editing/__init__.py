"""What editing results takes: layer groups, writing and map tools."""
