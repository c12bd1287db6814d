"""Heights from surface models and point clouds."""
