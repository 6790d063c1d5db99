"""What the apps' pages, routes and sockets have in common. It imports no app."""
