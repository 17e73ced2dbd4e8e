"""How well a method does on labelled pictures: splits, rival classifiers, metrics and a report."""
