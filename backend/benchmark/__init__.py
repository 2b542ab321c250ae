"""The trials behind `marionette bench`. None uses terrain or seeds that training does."""
