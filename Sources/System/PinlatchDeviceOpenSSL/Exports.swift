@_exported import PinlatchOpenSSL
