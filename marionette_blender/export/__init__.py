"""Files for engines, and playblasts."""
