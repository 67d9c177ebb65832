"""What every game is made of: actions, events and rulings."""
