"""What an operator does. The admin, the commands and the scheduler all call these."""
