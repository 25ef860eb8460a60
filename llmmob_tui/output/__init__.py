"""Tables and their renderers. Each renderer does its own escaping."""
