"""The classifiers' training data, and the trainer behind `make train`. Not part of the installed package."""
