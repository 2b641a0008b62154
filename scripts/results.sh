# shellcheck shell=bash
# Reproduces the tables of quality in docs/results.md, for ./run results.
: "${root:?must name the checkout}"

# row NAME SECONDS DATA_OPTIONS TRAIN_OPTION...: trains, evaluates on the test split, and prints a row.
row() {
  local model=$models/${1//[^A-Za-z0-9]/-}.safetensors figures key data
  read -ra data <<<"$3"
  [[ -f $model ]] || "$root/build/bin/ppde" train "${data[@]}" --time-limit "$2" --out "$model" --resume "${@:4}" >&2
  figures=$("$root/build/bin/ppde" evaluate "$model" "${data[@]}" --json)
  printf '| %s |' "$1"
  for key in squared_error residual nll nll_stderr gaussian_nll rescaled_gaussian_nll; do
    printf ' %.4g |' "$(grep -oP "\"$key\":\K[^,]+" <<<"$figures")"
  done
  grep -oP '"coverage":\{\K[^}]+' <<<"$figures" | awk -F '[:,]' '{ printf " %.1f, %.1f, %.1f, %.1f |\n", 100 * $2, 100 * $4, 100 * $6, 100 * $8 }'
}

# The plate's rows D and H, which hold every dose, are the test fields.
split_cells() {
  local file part
  for file in "$PPDE_DATA"/cells/{dna,gfp}/*.tif; do
    [[ $file == *-[DH]-??.tif ]] && part="test" || part="train"
    mkdir -p "$models/$(basename "$(dirname "$file")")/$part"
    ln -sf "$file" "$_"
  done
}

results() {
  local models=$root/out/results head
  [[ -d ${PPDE_DATA:-} ]] || die 2 "set PPDE_DATA to the folder of data sets"
  mkdir -p "$models"
  cd "$PPDE_DATA" || return
  echo "| Run | squared_error | residual | nll | nll_stderr | Gaussian | Rescaled | Coverage of 50, 80, 90, 98 % |"
  echo "|---|---|---|---|---|---|---|---|"
  case ${1:-mnist} in
    mnist)
      row Inpainting 900 "--data mnist" --task inpaint
      row Denoising 900 "--data mnist" --task denoise
      ;;
    heads)
      row "Dense subspace" 60 "--data mnist" --task inpaint
      for head in nppc gaussian mixture mcd tilted; do
        row $head 20 "--data mnist" --task inpaint --head $head --subspace-from "$models/Dense-subspace.safetensors"
      done
      ;;
    images)
      row "Cats, eyes" 300 "--data cats64" --task inpaint
      row "Cats, colour" 300 "--data cats64" --task colorize
      row "Cats, 8 times" 300 "--data cats64" --task upscale --factor 8
      row "Photos, colour" 300 "--data photos" --task colorize
      split_cells
      cd "$models" || return
      row "Cells, GFP to DNA" 300 "--data dna --inputs gfp" --task paired
      ;;
    *) die 2 "results takes mnist, heads or images" ;;
  esac
}
