"""Finds the walks in uncut recordings, and drafts a sheet of them."""

# In the folder that the user names. The last two hold pictures of everyone.
SHEET, NAMING_PAGE, FOUND_WALKS = "walks.csv", "name-walks.html", "found-walks"
