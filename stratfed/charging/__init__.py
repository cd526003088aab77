"""Cars and money: tariffs, bills, waterfilling and the schedulers."""
