"""From a cell or a reply to ranked places."""
