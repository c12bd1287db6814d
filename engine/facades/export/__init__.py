"""A survey as a report, a table, COCO or rectified views."""
