# lull-conformance is installed with the library, so it is built even without the tests.
