"""A controller that listens, and what it serves."""

import http.client
import re
from fractions import Fraction

SAMPLE = re.compile(r"(\S+?)(?:\{(.*)\})? (\S+)")


class Served:
    def __init__(self, farm, *flags, host="127.0.0.1", **options):
        self.controller = farm.start(f"--listen={host}:0", *flags, **options)
        listening = self.controller.await_log("listening")
        self.address = (listening["host"], int(listening["port"]))

    def get(self, path, method="GET"):
        connection = http.client.HTTPConnection(*self.address, timeout=45)
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()

    def family(self, name):
        """Maps each sample's label values, joined by spaces, to its value."""
        lines = self.get("/metrics")[1].splitlines()
        samples = [SAMPLE.fullmatch(line).groups() for line in lines if not line.startswith("#")]
        return {
            " ".join(re.findall(r'="(.*?)"', labels or "")): Fraction(value)
            for found, labels, value in samples
            if found == name
        }

    def value(self, name, *labels):
        return self.family(name).get(" ".join(labels))
