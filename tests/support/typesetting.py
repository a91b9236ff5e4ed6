"""Compile LaTeX as an author would."""

import shutil
import subprocess

from conftest import require


def compiled(folder, body, bibliography=None):
    """The text of the PDF. Errors, lost characters, undefined references and BibTeX's warnings all fail."""
    require(shutil.which("pdflatex") and shutil.which("bibtex"), "needs `pdflatex` and `bibtex` on the PATH")
    require(shutil.which("pdftotext"), "needs `pdftotext` on the PATH")
    latex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    steps = [latex]
    if bibliography:
        (folder / "paper.bib").write_text(bibliography, encoding="utf-8")
        body += "\n\\bibliographystyle{plain}\\bibliography{paper}"
        steps += [["bibtex", "paper"], latex, latex]
    preamble = r"\documentclass[a4paper]{article}\usepackage{booktabs}\usepackage[margin=2.5cm]{geometry}"
    (folder / "paper.tex").write_text(f"{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n", encoding="utf-8")
    for step in [*steps, ["pdftotext", "-layout", "paper.pdf", "-"]]:
        done = subprocess.run(step, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
        assert done.returncode == 0 and "Warning--" not in done.stdout, done.stdout[-2000:]
    log = (folder / "paper.log").read_text(encoding="utf-8", errors="replace")
    assert "Missing character" not in log and "undefined references" not in log
    if not bibliography:
        assert r"Overfull \hbox" not in log
    return done.stdout
