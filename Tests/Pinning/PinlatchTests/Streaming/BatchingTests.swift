import Foundation
import Testing

@testable import PinlatchCurl

struct BatchingTests {
    @Test(arguments: [(100, 1), (8191, 1), (8192, 16), (16_384, 8)])
    func aSteadyFlowKeepsItsReaderWaitingForFewTurns(bytesEachTurn: Int, expected: Int) {
        let channel = ResponseChannel()
        let turn: Int? = (1...2000).first { _ in
            _ = Data(count: bytesEachTurn).withUnsafeBytes { channel.offer($0) {} }
            return channel.announceUnlessGrowing()
        }
        #expect(turn == expected)
    }
}
