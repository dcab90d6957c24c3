package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// With AVX-512 a row of a panel is one register, and one instruction adds a quad's products
// to 32-bit sums. Loads would then be the limit, so each input serves two panels.
const (
	vnniTileRows = 6
	vnniPanels   = 2
)

func multiplyCodesVNNI() {
	p := beginCodeProduct("multiplyCodesVNNI", vnniPanels)
	tiles(vnniTileRows, p.vnniTile)
	finish()
}

func (p codeProduct) vnniTile(n int) {
	sums := make([][vnniPanels]VecVirtual, n)
	for i := range sums {
		for j := range vnniPanels {
			sums[i][j] = ZMM()
			VXORPS(sums[i][j], sums[i][j], sums[i][j])
		}
	}
	p.eachRun(n, func(inputs []Mem, weights Register) {
		for k := range runSize / quad {
			first := Mem{Base: weights, Disp: k * panelRowBytes}
			w := [vnniPanels]VecVirtual{ZMM(), ZMM()}
			VMOVUPS(first, w[0])
			VMOVUPS(first.Idx(p.panelBytes, 1), w[1])
			for i := range sums {
				x := ZMM()
				VPBROADCASTD(inputs[i].Offset(k*quad), x)
				for j, sum := range sums[i] {
					VPDPBUSD(w[j], x, sum)
				}
			}
		}
	})
	for _, sum := range sums {
		p.store(ZMM, sum)
	}
}
