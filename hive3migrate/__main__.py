from hive3migrate.cli import main

main()
