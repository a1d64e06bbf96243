import gc

# By default Python looks for garbage after every 700 new objects. Imports and bulk loads create many objects
# and few reference cycles, so most of those collections would be wasted time.
gc.set_threshold(50_000)
