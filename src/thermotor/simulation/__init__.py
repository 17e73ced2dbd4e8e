"""Motors, plants and cameras, for training, tests and the demo. Every number is plausible, and none is measured.

A `scenario` describes a plant, and `plant.Simulation` plays it. `duty` and `heating` give the losses, `network` turns
them into temperatures, `drawing` says where each one shows, and `imager` makes the picture. Only the network and the
count of pictures are state: all else is a function of the seed and the time, so the size of a step does not matter.
"""
