import Foundation
import PinlatchAttestTesting
import PinlatchDeviceOpenSSL
import Testing

struct AppleAssertionTests {
    @Test func theCounterIsReadInFullAndMustRise() throws {
        let stage = try AppleStage()
        for counter: UInt32 in [1, 0x0102_0304, .max] {
            let assertion: Data = try stage.assertion(counter: counter)
            #expect(try stage.verify(assertion: assertion, after: counter - 1) == counter)
            expectAppleRefusal(.counter, "has been seen") { try stage.verify(assertion: assertion, after: counter) }
        }
        expectAppleRefusal(.counter, "counter is 0") { try stage.verify(assertion: stage.assertion(counter: 0)) }
    }

    @Test func aSliceOfALargerBufferIsRead() throws {
        let stage = try AppleStage(.iOS27())
        #expect(try stage.verify(assertion: (Data(count: 99) + stage.assertion()).dropFirst(99)) == 1)
    }

    @Test func signedDataThatEndsInsideItsCounterIsRefused() throws {
        let stage = try AppleStage()
        func assertion(dropping count: Int) throws -> Data {
            try FakeAppleDevice.assertion(
                of: stage.device.authenticatorData(counter: 0x0101).dropLast(count), by: stage.key,
                clientDataHash: Data().sha256())
        }
        #expect(try stage.verify(assertion: assertion(dropping: 0)) == 0x0101)
        expectAppleRefusal(.malformed, "authenticator data is cut short") {
            try stage.verify(assertion: assertion(dropping: 1))
        }
    }

    @Test func anAssertionThatIsCutOrTooLongIsRefused() throws {
        let stage = try AppleStage()
        let whole: Data = try stage.assertion()
        try stage.verify(assertion: whole)
        for length in 0..<whole.count {
            expectAppleRefusal(.malformed, "cut short") { try stage.verify(assertion: whole.prefix(length)) }
        }
        expectAppleRefusal(.malformed, "other bytes follow") { try stage.verify(assertion: whole + [0]) }
        expectAppleRefusal(.malformed, "over the limit of 1024") { try stage.verify(assertion: Data(count: 1025)) }
        for key in ["signature", "authenticatorData"] {
            expectAppleRefusal(.malformed, "no byte string \(key)") {
                try stage.verify(assertion: CBOR(whole).replacing([key], with: nil).encoding)
            }
        }
        expectAppleRefusal(.signature, "did not sign") {
            try stage.verify(assertion: CBOR(whole).replacing(["signature"], with: .bytes(Data())).encoding)
        }
    }
}
