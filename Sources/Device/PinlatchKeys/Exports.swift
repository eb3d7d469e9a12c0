@_exported import Pinlatch
@_exported import PinlatchDeviceKeys
