"""The figures as a page of Markdown."""
