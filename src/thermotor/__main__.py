from thermotor.cli import main

main()
