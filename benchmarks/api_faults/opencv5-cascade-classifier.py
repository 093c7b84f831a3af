"""Look for faces in a blank picture."""

import cv2
import numpy

faces = cv2.CascadeClassifier(f"{cv2.data.haarcascades}/haarcascade_frontalface_alt.xml")
assert len(faces.detectMultiScale(numpy.zeros((48, 48), "uint8"))) == 0
