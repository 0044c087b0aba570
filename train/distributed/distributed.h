#pragma once

/// \file
/// Includes all of `@lacuna//train/distributed`, whose manual is docs/distributed.md.

// IWYU pragma: begin_exports
#include "lacuna/train/distributed/data_parallel.h"
#include "lacuna/train/distributed/process_group.h"
#include "lacuna/train/distributed/sharded_checkpoint.h"
#include "lacuna/train/distributed/sharded_collection.h"
#include "lacuna/train/distributed/sharded_embedding.h"
// IWYU pragma: end_exports
