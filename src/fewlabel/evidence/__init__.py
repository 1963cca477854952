"""What people have told us about the rows."""
