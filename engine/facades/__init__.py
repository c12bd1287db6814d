"""From street photos to window quadrangles."""
