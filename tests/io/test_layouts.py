"""Data as it is delivered, in the shapes that its makers describe, and the options for the rest."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import multiplexwalk as mw
from multiplexwalk import DataWarning, InputError
from multiplexwalk.cli.main import main
from multiplexwalk.io.samples import barcode, unify
from tests.io.test_cases import rows, warns
from tests.io.test_tables import same

SHEET = "File ID\tFile Name\tData Category\tCase ID\tSample ID\tSample Type\n"
STAR = (
    "# gene-model: GENCODE v36\ngene_id\tgene_name\tgene_type\tunstranded\tstranded_first\t"
    "stranded_second\ttpm_unstranded\nN_unmapped\t\t\t9\t9\t9\t\nN_noFeature\t\t\t9\t9\t9\t\n"
    "ENSG01.1\tTP53\tprotein_coding\t{0}\t1\t1\t0.{0}\nENSG02.1\tMYC\tlncRNA\t{1}\t1\t1\t0.{1}\n"
)
COUNTS = pd.DataFrame([[40, 10], [7, 0]], ["a", "b"], ["ENSG01.1", "ENSG02.1"])


def tabbed(text):
    return text.replace("|", "\t")


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        data = text.encode()
        (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return folder


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize(
    ("content", "options", "warning"),
    [
        ("gene,sample,value\nTP53,a,1.5\nTP53,b,2\nMYC,a,3\n", {}, ""),
        ("patient,gene,tpm,count\na,TP53,1.5,1\nb,TP53,2,1\na,MYC,3,1\n", {"columns": "tpm"}, ""),
        (
            '"","Var1","Var2","value"\n1,TP53,a,1.5\n2,MYC,a,3\n3,TP53,b,2\n4,MYC,b,NA\n',
            {"samples_in": "columns"},
            "",
        ),
        (
            "gene,a_TPM,a_count,b_TPM,b_count\nTP53,1.5,1,2,1\nMYC,3,1,,1",
            {"columns": "{sample}_tpm"},
            "",
        ),
        ("gene,a,x,b\nTP53,1.5,9,2\nMYC,3,9,\n", {"columns": ["b", "a"]}, ""),
        ("gene,a,b,logFC,t,P.Value\nTP53,1.5,2,1,1,0\nMYC,3,,1,1,0\n", {}, "logFC"),
        (
            "ID_REF,a.AVG_Signal,a.Detection Pval,b.AVG_Signal,b.Detection Pval\n"
            "TP53,1.5,0,2,0\nMYC,3,0,,0",
            {},
            "Pval",
        ),
        ("ID_REF,a,Detection Pval,b,Detection Pval\nTP53,1.5,0,2,0\nMYC,3,0,,0\n", {}, "Pval"),
        ("patient,TP53,OS.time,MYC\na,1.5,9,3\nb,2,9,\nMean,1,1,1\n", {}, "OS.time|Mean"),
        (
            "Hybridization REF,a,a,b,b\nid,read_count,rpm,read_count,rpm\n"
            "TP53,1.5,9,2,9\nMYC,3,9,,9",
            {},
            "",
        ),
        ("gene,x,y\ngene,a,b\nTP53,1.5,2\nMYC,3,\n", {"header": 2}, ""),
        (
            "n,gene,a,b\n0.5,TP53,1.5,2\n0.7,MYC,3,\n",
            {"id_column": "gene", "columns": ["a", "b"]},
            "",
        ),
        ("gene\ta\tb\nTP53\t1,500\t2\nMYC\t3\t\n", {"decimal": ","}, ""),
    ],
)
def test_other_shapes_of_one_table(saved, content, options, warning):
    with warns(warning):
        same(mw.read_table(saved(content), **options))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "gene,a_TPM,a_count,b_TPM,b_count\nX,1,1,2,1\n",
            "several measures.*columns='{sample}_TPM'",
        ),
        ("gene,baseMean,log2FoldChange,stat,padj\nX,1,1,2,1\n", "statistics, not samples"),
        ("gene,count,tpm\nX,1,1\nY,2,2\n", "measures of one sample"),
        ("gene\ta\tb\nX\t1,500\t2\n", "decimal="),
    ],
)
def test_a_doubt_names_its_option(saved, content, message):
    with pytest.raises(InputError, match=message):
        mw.read_table(saved(content))


def test_numbers_among_the_annotation_are_no_samples(saved):
    content = "probe,gc,note,a,b,c,d\np1,0.4,x,1,2,3,4\np2,0.5,y,1,2,3,4\n"
    with pytest.warns(DataWarning, match="'gc'|'note'"):
        assert list(mw.read_table(saved(content)).index) == list("abcd")


def test_an_outcome_in_the_middle_of_a_wide_table(saved):
    names = [f"gene{i}" for i in range(3000)]
    names[1500] = "days_to_death"
    table = pd.DataFrame(np.ones((3, 3000)), list("abc"), names)
    with pytest.warns(DataWarning, match="days_to_death"):
        assert mw.read_table(saved(table.to_csv()), "rows").shape == (3, 2999)


def test_a_wide_gct_with_many_rows_of_annotation(saved):
    lines = ["#1.3", "2\t3000\t1\t12", "\t".join(["id", "note", *(f"s{i}" for i in range(3000))])]
    lines += [f"trait{i}\tna" + "\tlong annotation" * 3000 for i in range(12)]
    lines += [f"{gene}\tx" + "\t1.5" * 3000 for gene in ("TP53", "MYC")]
    assert mw.read_table(saved("\n".join(lines))).shape == (3000, 2)


MAF = tabbed(
    "#version 2.4\n"
    "Hugo_Symbol|Entrez_Gene_Id|Start_Position|Variant_Classification|Tumor_Sample_Barcode\n"
    "TP53|7157|5|Missense_Mutation|a\nTP53|7157|9|Nonsense_Mutation|a\nMYC|4609|5|3'UTR|a\n"
    "KRAS|3845|5|Frame_Shift_Del|b\nUnknown|0|5|Missense_Mutation|b\nTP53|7157|5|Silent|c\n"
)


def test_a_maf_holds_the_mutations_that_are_not_silent(saved, tmp_path):
    expected = pd.DataFrame([[1, 0], [0, 1], [0, 0]], list("abc"), ["TP53", "KRAS"])
    same(mw.read_table(saved(MAF, "x.maf.gz")), expected)
    head, *lines = MAF.splitlines(keepends=True)[1:]
    parts = {f"{n}/{n}.maf": head + "".join(x for x in lines if x[-2] == n) for n in "abcd"}
    same(mw.read_table(fill(tmp_path / "mafs", parts))[["TP53", "KRAS"]], expected)


def test_maxquant_loses_its_decoys_and_other_measures(saved):
    path = saved(
        tabbed(
            "Protein IDs|Gene names|Intensity|Intensity a|Intensity b|iBAQ peptides|"
            "LFQ intensity a|"
            "LFQ intensity b|Reverse|Potential contaminant|id\nP1|TP53|9|8|7|1|1.5|2|||0\n"
            "P2|MYC|9|8|7|1|3|0|||1\nREV__P3||9|8|7|1|1|1|+||2\nCON__P4|KRT1|9|8|7|1|1|1||+|3\n"
        )
    )
    same(mw.read_table(path, id_column="Gene names"))
    assert mw.read_table(path, columns="Intensity {sample}")["P2"].to_dict() == {"a": 8, "b": 7}


def test_olink_loses_its_controls_and_keeps_each_panel(saved):
    lines = ["SampleID,SampleType,OlinkID,Assay,AssayType,LOD,NPX"]
    for sample, kind, npx in [
        ("a", "SAMPLE", 1),
        ("b", "SAMPLE", 2),
        ("b", "SAMPLE", 4),
        ("x", "PLATE_CONTROL", 9),
    ]:
        assays = ["OID1,IL6,assay", "OID2,IL6,assay", "OID3,TNF,assay", "OID4,Ext,ext_ctrl"]
        lines += [f"{sample},{kind},{assay},0.1,{npx}" for assay in assays]
    with pytest.warns(DataWarning, match="mean of the repeated runs of 'b'"):
        table = mw.read_table(saved("\n".join(lines)))
    same(table, pd.DataFrame([[1] * 3, [3] * 3], ["a", "b"], ["IL6_OID1", "IL6_OID2", "TNF"]))


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("{}.htseq.counts.gz", "ENSG01.1\t{}\nENSG02.1\t{}\n__no_feature\t9\n"),
        ("{}_counts.txt", "gene\tcount\nENSG01.1\t{}\nENSG02.1\t{}\n"),
        ("{}ReadsPerGene.out.tab", "N_unmapped\t9\t9\t9\nENSG01.1\t{}\t1\t1\nENSG02.1\t{}\t1\t1\n"),
        (
            "{}_quant/quant.sf",
            tabbed(
                "Name|Length|EffectiveLength|TPM|NumReads\nENSG01.1|9|9|9|{}\nENSG02.1|9|9|9|{}\n"
            ),
        ),
        (
            "{}/abundance.tsv",
            tabbed("target_id|length|est_counts|tpm\nENSG01.1|9|{}|9\nENSG02.1|9|{}|9\n"),
        ),
        ("{}.star_gene_counts.tsv", STAR),
    ],
)
def test_a_folder_of_samples(tmp_path, name, template):
    files = {name.format(sample): template.format(*row) for sample, row in COUNTS.iterrows()}
    files |= {"README.txt": "Ours.", "a_quant/logs/salmon_quant.log": "Done.", ".DS_Store": "x"}
    same(mw.read_table(fill(tmp_path, files)), COUNTS)


@pytest.fixture
def cart(tmp_path):
    files = {"MANIFEST.txt": "id\tfilename\n", "x/annotations.txt": "id\tnotes\n"}
    sheet = SHEET
    for i, (sample, row) in enumerate(COUNTS.iterrows()):
        name = f"{i:08}-0000-0000-0000-00000000000{i}.rna_seq.augmented_star_gene_counts.tsv"
        files[f"id{i}/{name}"] = STAR.format(*row)
        sheet += f"id{i}\t{name}\tTranscriptome Profiling\tp{i}\t{sample}\tPrimary Tumor\n"
    return fill(tmp_path / "cart", files), fill(tmp_path, {"sheet.tsv": sheet}) / "sheet.tsv"


def test_a_gdc_cart_with_and_without_its_sheet(cart):
    folder, sheet = cart
    with pytest.warns(DataWarning, match="file ids.*sample_sheet"):
        assert mw.read_table(folder).index[0] == "00000000-0000-0000-0000-000000000000"
    same(mw.read_table(folder, sample_sheet=sheet), COUNTS)
    sheet.rename(folder / "gdc_sample_sheet.2024-01-01.tsv")
    same(mw.read_table(folder), COUNTS)
    tpm = mw.read_table(folder, columns="tpm_unstranded", id_column="gene_name")
    assert tpm.loc["a"].to_dict() == {"TP53": 0.4, "MYC": 0.1}
    assert len(mw.read_cohort({"rna": folder}).files) == 3


def test_a_folder_of_two_assays_is_refused(tmp_path):
    fill(tmp_path, {"a.txt": "TP53\t1\nMYC\t2\n", "b.txt": "mir-1\t1\nmir-2\t2\n"})
    with pytest.raises(InputError, match="do not list the same features"):
        mw.read_table(tmp_path)


@pytest.fixture
def study(tmp_path):
    cohort = mw.datasets.planted_groups(30, (12, 12), 2, separation=12)
    samples, files = [f"P-{i}-T1" for i in range(30)], {"meta_study.txt": "name: x\n"}
    for name, table in zip(("data_mrna_seq.txt", "log2.txt"), cohort.tables.values(), strict=True):
        files[name] = table.set_axis(samples).T.to_csv(sep="\t", index_label="Hugo_Symbol")
    files["data_mrna_seq_zscores.txt"] = files["data_cna_hg19.seg"] = "not read"
    files["meta_x.txt"] = (
        "genetic_alteration_type: COPY_NUMBER_ALTERATION\ndata_filename: log2.txt\n"
    )
    files["data_mutations.txt"] = (
        MAF.replace("\ta\n", "\tP-0-T1\n")
        .replace("\tb\n", "\tP-1-T1\n")
        .replace("\tc\n", "\tP-2-T1\n")
    )
    files["case_lists/cases_sequenced.txt"] = "case_list_ids: " + "\t".join(samples[:5])
    files["data_clinical_sample.txt"] = "#a\tb\tc\nPATIENT_ID\tSAMPLE_ID\tSAMPLE_TYPE\n" + "".join(
        f"P-{max(i, 1)}\t{sample}\t{'Primary' if i else 'Metastasis'}\n"
        for i, sample in enumerate(samples)
    )
    files["data_clinical_patient.txt"] = "PATIENT_ID\tSEX\tOS_MONTHS\tOS_STATUS\n" + "".join(
        f"P-{i}\t{['Male', 'male', 'Female'][i % 3]}\t{i}\t{i % 2}:X\n" for i in range(1, 30)
    )
    return fill(tmp_path / "study", files)


def test_a_cbioportal_study(study, tmp_path):
    with pytest.warns(DataWarning, match="each patient once.*'P-0-T1'"):
        cohort = mw.read_cohort(study)
    shapes = {name: table.shape for name, table in cohort.tables.items()}
    assert shapes == {"mrna": (30, 12), "cnv": (30, 12), "mutation": (5, 2)}
    assert cohort.survival["time"].to_dict() == {f"P-{i}-T1": i for i in range(1, 30)}
    assert cohort.clinical["SEX"].nunique() == 2
    assert cohort.clinical.loc["P-0-T1", "SAMPLE_TYPE"] == "Metastasis"
    run("subtype", study, "--subtypes-only", "-o", tmp_path / "out")
    assert "patients" in json.loads((tmp_path / "out/run.json").read_text())["inputs"]


def test_the_command_takes_every_option_by_file(tmp_path):
    pytest.importorskip("openpyxl")
    table = mw.datasets.planted_groups(30, (12,), 2, separation=12).tables["layer1"].T
    both = pd.concat([table.add_suffix("_TPM"), table.add_suffix("_count")], axis=1)
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        both.to_excel(writer, sheet_name="RNA", startrow=2)
        pd.DataFrame({"time": 5, "event": 1}, table.columns).to_excel(writer, sheet_name="OS")
    sheets = ["--sheet", "rna=RNA", "--sheet", "survival=2", "--header", "rna=3"]
    options = ["--columns", "{sample}_TPM", "--samples-in", "columns", "--subtypes-only"]
    output = run(
        "subtype", f"rna={book}", "--survival", book, *sheets, *options, "-o", tmp_path / "out"
    )
    assert "matched 30 of 30" in output


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("TARGET-20-PAEFGT-03A-01R", "TARGET.20.PAEFGT", True),
        ("TARGET-20-PAEFGT-14A", "TARGET-20-PAEFGT", False),
        ("6h+P", "X6h.P", True),
        ("6h+P", "6h-P", False),
        ("a(1)x", "a.1.x", True),
    ],
)
def test_more_ids(first, second, is_same):
    assert (unify([[first], [second]])[1][second] == first) == is_same


def test_only_the_tens_are_normal_tissue():
    codes = ["01", "10", "11", "14", "20", "40", "50"]
    assert [c for c in codes if barcode(f"TCGA-AB-0001-{c}").is_normal] == ["10", "11", "14"]


def test_a_sample_without_a_vial_joins_the_first():
    vials = ["TCGA-AB-0001-01B", "TCGA-AB-0001-01A"]
    assert unify([vials, ["TCGA-AB-0001-01"]])[1] == {"TCGA-AB-0001-01": vials[1]}


def test_categories_differ_by_more_than_case(saved):
    table = mw.read_clinical(saved("id,sex,snp\na,male,AA\nb,Male,Aa\nc,Male,aa\nd,FEMALE,AA\n"))
    assert table.to_dict("list") == {
        "sex": ["Male"] * 3 + ["FEMALE"],
        "snp": ["AA", "Aa", "aa", "AA"],
    }


def test_a_repeated_heading_is_never_picked_in_silence(saved):
    path = saved("id,months,status,months,status\na,9,1,3,1\nb,8,0,4,1\n")
    with pytest.raises(InputError, match=r"may be.*'months \(2\)'"):
        mw.read_survival(path)
    chosen = mw.read_survival(path, time_column="months (2)", event_column="status (2)")
    assert rows(chosen) == [("a", 3, 1), ("b", 4, 1)]


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%Y-%m-%d %H:%M"]
)
def test_spellings_of_dates(saved, form):
    start, died, seen = pd.to_datetime(["2015-01-02", "2015-01-25", "2015-03-02"]).strftime(form)
    path = saved(f"id,entry,died,seen,status\na,{start},{died},,1\nb,{start},,{seen},0\n")
    table = mw.read_survival(path, start_column="entry", time_column="died,seen")
    assert rows(table) == [("a", 23, 1), ("b", 59, 0)]


def test_dates_that_read_two_ways_are_refused(saved):
    path = saved("id,entry,time,event\na,01/02/2015,03/04/2016,1\n")
    with pytest.raises(InputError, match="'01/02/2015' may have the day or the month first"):
        mw.read_survival(path, start_column="entry")


def mitab(first, second, species=(9606, 9606), negative="false"):
    cells = [f"uniprotkb:{first}|intact:EBI-1", f'chebi:"{second}"', *"-" * 7]
    cells += [f"taxid:{taxon}(name)" for taxon in species]
    return (
        "\t".join([*cells, *"---", "author score:B|intact-miscore:0.4", *"-" * 20, negative]) + "\n"
    )


def test_mitab_without_a_header(saved):
    lines = [
        mitab("P1", "CHEBI:1"),
        mitab("P2", "CHEBI:2"),
        mitab("P3", "CHEBI:3", negative="true"),
    ]
    path = saved("".join(lines) + mitab("P4", "CHEBI:4", (10090, 10090)))
    with pytest.warns(DataWarning, match="species 9606, and left out 1"):
        assert rows(mw.read_edges(path, attributes=False), False) == [
            ("P1", "CHEBI:1"),
            ("P2", "CHEBI:2"),
        ]
    mouse = mw.read_edges(path, species=10090, weight_column=15, attributes=False)
    assert rows(mouse, False) == [("P4", "CHEBI:4", 0.4)]
    assert len(mw.read_edges(path, species="all", attributes=False)) == 3


def test_biogrid_of_several_species_is_asked_about(saved):
    head = "#ID|Official Symbol Interactor A|Official Symbol Interactor B|Organism ID Interactor A|"
    path = saved(tabbed(f"{head}Organism ID Interactor B\n1|A|B|9606|9606\n2|A|C|7955|7955\n"))
    with pytest.raises(InputError, match="species="):
        mw.read_edges(path)
    assert rows(mw.read_edges(path, species=7955, attributes=False), False) == [("A", "C")]


@pytest.mark.parametrize(
    "content",
    [
        "Gene1|Gene2|Annotation|Direction|Score\nB|A|x|<-|1\nB|C|x|-|1\n",
        "PARTICIPANT_A|INTERACTION_TYPE|PARTICIPANT_B|SOURCE\nA|controls-expression-of|B|x\n"
        "B|in-complex-with|C|x\n\nPARTICIPANT|PARTICIPANT_TYPE|PARTICIPANT_NAME\nA|Protein|A_HUMAN\n",
    ],
)
def test_edges_without_a_direction_lead_both_ways(saved, content):
    layer = mw.Layer.from_edges(mw.read_edges(saved(tabbed(content))), directed=True)
    assert rows(layer.edge_table().iloc[:, :3], False) == [
        ("A", "B", 1),
        ("B", "C", 1),
        ("C", "B", 1),
    ]


@pytest.fixture
def string(saved):
    head = "protein1 protein2 fusion experiments experiments_transferred combined_score\n"
    info = "#string_protein_id\tpreferred_name\tprotein_size\tannotation\n"
    info += "".join(f"9606.E{name}\t{name}\t9\tA 5' thing; more\n" for name in "ABC")
    return saved(f"{head}9606.EA 9606.EB 0 100 300 400\n9606.EB 9606.EC 500 0 0 900\n"), saved(
        info, "info.txt"
    )


def test_string_with_its_names_and_channels(string, tmp_path):
    links, info = string
    assert rows(mw.read_edges(links, names_file=info).iloc[:, :3], False) == [
        ("A", "B", 400),
        ("B", "C", 900),
    ]
    layers = mw.read_layers(links, names_file=info, channels=True)
    found = {name: rows(edges, False) for name, edges in layers.items()}
    assert found == {"fusion": [("B", "C", 500)], "experiments": [("A", "B", 300)]}
    run(
        "rank",
        links,
        "--names-file",
        info,
        "--channels",
        "all",
        "--seeds",
        "A",
        "-o",
        tmp_path / "o",
    )
    assert "share_fusion" in (tmp_path / "o/ranking.tsv").read_text()


@pytest.mark.parametrize("name", ["g.tsv", "g.graphml", "g.cx2", "g.cyjs"])
def test_our_own_files_keep_their_directions_and_can_be_ranked(tmp_path, name):
    one_way = mw.Layer.from_edges([("A", "B", 2), ("C", "A", 1)], directed=True)
    graph = mw.Multiplex(
        {"signal": one_way, "ppi": mw.Layer.from_edges([("B", "C", 3), ("A", "D", 1)])}
    )
    for own in (one_way, graph):
        own.write(tmp_path / name)
        assert rows(mw.read_graph(tmp_path / name).edge_table()) == rows(own.edge_table())
    run("rank", tmp_path / name, "--seeds", "A", "-o", tmp_path / "out")
    ranked = pd.read_csv(tmp_path / "out/ranking.tsv", sep="\t", index_col=0)["score"]
    assert ranked.to_dict() == pytest.approx(mw.rwr(graph, "A").top()["score"].to_dict())


def test_readers_of_one_file_agree(saved):
    sif = saved("A binds B\nB activates C\n", "x.sif")
    assert list(mw.read_layers(sif)) == list(mw.read_graph(sif)) == ["binds", "activates"]
    signed = saved("source,target,weight\nA,B,-1\n", "x.csv")
    assert mw.read_graph(signed, weight=False).edge_table()["weight"].tolist() == [1]
    scored = pd.DataFrame({"source": ["A"], "target": ["B"], "Score": [0.5]})
    assert mw.Layer.from_edges(scored).edge_table()["weight"].tolist() == [0.5]


def test_multixrank_takes_a_name_a_line_and_the_first_two_columns(tmp_path):
    edges = "breast cancer\tovarian cancer\tx\ty\novarian cancer\tgout\ngout\tflu\t\t7\tz\n"
    config = "seed: seeds.txt\nmultiplex: {d: {layers: [d.tsv]}}"
    fill(tmp_path, {"d.tsv": edges, "seeds.txt": "breast cancer\n", "c.yml": config})
    ranking = mw.read_multixrank(tmp_path / "c.yml").run()
    assert list(ranking.top().index) == ["ovarian cancer", "gout", "flu"]


@pytest.mark.parametrize(
    "text",
    [
        '"x"\n"1" "TP53"\n"2" "MYC"\n',
        '"","x"\n"1","TP53"\n"2","MYC"\n',
        ",0\n0,TP53\n1,MYC\n",
        "1\tTP53\n2\tMYC\n",
        '"gene" "padj"\n"17" "TP53" 0.01\n"4" "MYC" 0.02\n',
        '"","baseMean","log2FoldChange","padj"\n"TP53",9,-1,0.01\n"MYC",9,2,0.02\n',
        "My genes\n\nsymbol,entrez\nTP53,7157\nMYC,4609\n",
    ],
)
def test_row_numbers_and_statistics_are_no_seeds(saved, text):
    assert mw.read_seeds(saved(text)) == {"TP53": 1, "MYC": 1}


def test_the_command_filters_a_table_of_seeds(saved, tmp_path):
    edges, table = (
        saved("1 x A B\n1 x B C\n", "e.txt"),
        saved("gene,padj\nA,0.01\nC,0.9\n", "de.csv"),
    )
    columns = ["--source-column", "3", "--target-column", "e=4", "--weight-column", "none"]
    output = run(
        "rank", edges, *columns, "--seeds", table, "--where", "padj<0.05", "-o", tmp_path / "o"
    )
    assert "Ranked 2 candidates. Seeds: 1." in output


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (
            "Project,NPX Signature\nNPX data\nPanel,Olink,Olink,Olink,Olink\n"
            "Assay,TP53,MYC,Plate ID,QC\n"
            "Uniprot ID,P1,P2,,\nOlinkID,OID1,OID2,,\n\na,1.5,3,p1,Pass\nb,2,,p1,Pass\n\n"
            "LOD,1.1,1.2,,\nMissing Data freq.,0%,0%,,\n",
            "",
        ),
        ("Compound,m/z,RT [min],Mass,a,b\nTP53,9,9,9,1.5,2\nMYC,9,9,9,3,\n", "'RT .min.', 'Mass'"),
        (
            "Protein ID,Protein Probability,a Intensity,b Intensity,a MaxLFQ Intensity,"
            "b MaxLFQ Intensity\nTP53,1,9,9,1.5,2\nMYC,1,9,9,3,0\n",
            "",
        ),
    ],
    ids=["Olink", "metabolites", "FragPipe"],
)
def test_tables_of_spectra(saved, content, warning):
    with warns(warning):
        same(mw.read_table(saved(content)))


def test_numbers_before_the_columns_of_a_measure_are_no_samples(saved):
    path = saved(
        "Checked,Accession,pI,Abundance: F1,Abundance: F2\nFalse,X1,7,1,2\nFalse,X2,6,3,4\n"
    )
    with pytest.warns(DataWarning, match="'pI'|'Checked'"):
        table = mw.read_table(path)
    assert table["X2"].to_dict() == {"Abundance: F1": 3, "Abundance: F2": 4}
