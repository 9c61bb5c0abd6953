"""The models that the MobileAmcT and MAMCA papers compare themselves with."""
