"""The window in which a photo's windows are corrected and assessed, and its buildings graded."""
