"""Amazon's and Yelp's files, which are too large to hold and so are read as streams."""
