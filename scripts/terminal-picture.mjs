// Draws the screen of an emulated terminal, cell by cell, as a PNG.
import { chromium } from 'playwright-core'

const PALETTE = ['#1d2129', '#f07178', '#8fd694', '#f2cc81', '#82aaff', '#c792ea', '#6fd3e6', '#d7dce5']
const STYLE = `
  body { margin: 0; background: transparent }
  main { display: inline-block; padding: 20px 24px; border-radius: 10px; background: #14171d; color: ${PALETTE[7]};
    font: 14px/20px 'DejaVu Sans Mono', Menlo, monospace }
  div { display: flex; height: 20px; white-space: pre }
  span { flex: none; width: 1ch; text-align: center }`

function cellHtml(cell) {
  const colour = cell.isFgPalette() ? PALETTE[cell.getFgColor() % 8] : undefined
  const style = [
    colour && `color:${colour}`,
    cell.isBold() && 'font-weight:bold',
    cell.isDim() && 'opacity:.55',
    cell.isInverse() && `background:${PALETTE[7]}`,
    cell.getWidth() !== 1 && `width:${cell.getWidth()}ch`,
  ]
  const text = [...cell.getChars()].map((char) => `&#${char.codePointAt(0)};`).join('')
  return `<span style="${style.filter(Boolean).join(';')}">${text}</span>`
}

/** What the terminal shows at this instant, less the empty rows at its foot. */
export function screenHtml({ buffer: { active }, rows, cols }) {
  const lines = Array.from({ length: rows }, (_, y) => active.getLine(active.baseY + y))
  const used = lines.slice(0, lines.findLastIndex((line) => line.translateToString().trim()) + 1)
  const row = (line) => Array.from({ length: cols }, (_, x) => cellHtml(line.getCell(x))).join('')
  return used.map((line) => `<div>${row(line)}</div>`).join('')
}

export async function savePicture(html, path) {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' })
  try {
    const page = await browser.newPage({ deviceScaleFactor: 2 })
    await page.setContent(`<style>${STYLE}</style><main>${html}</main>`)
    await page.locator('main').screenshot({ path, omitBackground: true })
  } finally {
    await browser.close()
  }
}
