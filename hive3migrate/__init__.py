"""Plan, carry out and verify the table changes of a Hive 2 to Hive 3 upgrade."""
