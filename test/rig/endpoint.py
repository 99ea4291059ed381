"""What a controller serves with --listen."""

import re
from fractions import Fraction
from http.client import HTTPConnection

SAMPLE = re.compile(r"^(\w+)(?:\{(.*)\})? (\S+)$", re.MULTILINE)


class Endpoint:
    def __init__(self, host: str, port: int) -> None:
        self.address = (host, port)

    def get(self, path: str, method: str = "GET") -> tuple[int, str]:
        connection = HTTPConnection(*self.address, timeout=45)
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()

    def family(self, name: str) -> dict[str, Fraction]:
        """Maps each sample's label values, joined by spaces, to its value."""
        return {
            " ".join(re.findall(r'="(.*?)"', labels)): Fraction(value)
            for found, labels, value in SAMPLE.findall(self.get("/metrics")[1])
            if found == name
        }

    def value(self, name: str, *labels: str) -> Fraction | None:
        return self.family(name).get(" ".join(labels))
