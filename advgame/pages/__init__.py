"""One kit for every page: layout, tables, figures and users' text."""
