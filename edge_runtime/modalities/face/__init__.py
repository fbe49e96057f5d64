"""Faces: found by YuNet, set upright by five landmarks, and described by any model."""
