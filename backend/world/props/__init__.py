"""Props and arrows on scene frames. They are played after the finish, since no fighter answers to them there."""
