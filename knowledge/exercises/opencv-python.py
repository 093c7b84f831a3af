"""Transform, analyse, save and load an image."""

# exercise versions: >=4.1
# exercise also-for: opencv-python-headless opencv-contrib-python opencv-contrib-python-headless

import cv2
import numpy as np

image = np.zeros((64, 64, 3), np.uint8)
cv2.rectangle(image, (16, 16), (47, 47), (255, 255, 255), -1)
assert cv2.imwrite("image.png", image)
assert (cv2.imread("image.png") == image).all()
assert cv2.imdecode(cv2.imencode(".jpg", image)[1], cv2.IMREAD_COLOR).shape == image.shape
grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
assert cv2.resize(grey, (32, 16)).shape == (16, 32)
assert cv2.Canny(cv2.GaussianBlur(grey, (3, 3), 0), 50, 150).any()
contours, _ = cv2.findContours(grey, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
assert tuple(cv2.boundingRect(contours[0])) == (16, 16, 32, 32)
assert cv2.warpAffine(grey, cv2.getRotationMatrix2D((32, 32), 45, 1), (64, 64))[32, 32] == 255
assert cv2.dnn.blobFromImage(image).shape == (1, 3, 64, 64)
