"""What the user gives: a topic, lists of URLs and examples."""
