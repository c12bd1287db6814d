"""The Façades tab: photos on the map, and their windows in a viewer."""
