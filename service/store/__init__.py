"""The database, which holds everything."""
