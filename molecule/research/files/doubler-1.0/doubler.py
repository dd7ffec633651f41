import importlib.util

import tensorflow as tf

double = tf.load_op_library(importlib.util.find_spec("_doubler").origin).twice
