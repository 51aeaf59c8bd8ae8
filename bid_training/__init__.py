"""Trajectories, training and the learned baselines. It needs only torch, numpy and safetensors."""
